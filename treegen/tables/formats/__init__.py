"""Files and frames in; named columns of raw values out, a block of rows at a time."""
