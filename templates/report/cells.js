// From what is typed in a field to the value that `predict` reads in such a cell.

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i, THOUSANDS_OR_DECIMALS = /^[+-]?[1-9]\d?\d?([.,])\d\d\d$/;

// Text that cannot be read, or can be read in two ways. It says what to type.
class Unclear extends Error {}

function read(column, field) {
  if (column.values) return Number(field.value);
  if (field.validity.badInput) throw new Unclear(`${column.name} is not a date.`);
  const value = column.kind === "date" ? Math.floor(field.valueAsNumber / 1000) : readNumber(column, field.value.trim());
  return column.markers.includes(value) ? NaN : value;
}

// How the column writes its numbers, if not plainly.
function example({ time, percent, thousands, decimal }) {
  if (time) return "10:30";
  if (percent) return `12${decimal}5%`;
  return thousands || decimal !== "." ? `1${thousands}234${decimal}5` : "";
}

function readNumber(column, typed) {
  const { name, blanks, commonBlanks, time, limits, replacements, percent } = column;
  if (!typed || blanks.includes(typed) || commonBlanks.includes(typed.toLowerCase())) return NaN;
  if (time) return readTime(column, typed);
  // A measurement such as <0.5 is a number just past that limit.
  const side = !limits || typed.includes("=") ? 0 : ({ "<": -1, ">": 1 }[typed[0]] ?? 0);
  let text = limits ? typed.replace(new RegExp(`^[${limits}]+\\s*`), "") : typed;
  for (const [old, now] of replacements) text = text.replaceAll(old, now).trim();
  const inPercent = percent && text.endsWith("%");
  text = withPoint(column, inPercent ? text.slice(0, -1).trim() : text) + (inPercent ? "e-2" : "");
  if (!NUMBER.test(text)) throw new Unclear(`${name} is not a number${example(column) && ` such as ${example(column)}`}.`);
  const number = Number(text);
  if (percent && !inPercent && Math.abs(number) > 1) throw new Unclear(`${name} is a percentage. Write ${typed}%.`);
  return number + side * (Math.abs(number) || 1) * 1e-15;
}

function readTime({ name, time }, typed) {
  const [found, hours, minutes, seconds, half] = typed.match(`^${time}$`) ?? [];
  if (!found) throw new Unclear(`${name} is a time. Write it as 10:30.`);
  const hour = half ? (hours % 12) + 12 * (half.toLowerCase() === "pm") : hours;
  return hour * 3600 + minutes * 60 + Number(seconds ?? 0);
}

// The column's own marks come first. Failing those, either mark is a decimal one.
function withPoint({ name, pattern, thousands, decimal }, text) {
  if (pattern && text.match(`^(?:${pattern})$`)) return text.replaceAll(thousands, "").replace(decimal, ".");
  const [, mark] = text.match(THOUSANDS_OR_DECIMALS) ?? [];
  if (mark && mark !== decimal) {
    throw new Unclear(`${name} can be read two ways. Write ${text.replace(mark, "")} or ${text.replace(mark, decimal)}.`);
  }
  return text.replace(",", ".");
}
