import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints the best of five times to build J48 on an ARFF file, in a warm JVM. */
public class TimeJ48 {
    public static void main(String[] arguments) throws Exception {
        Instances rows = new Instances(new FileReader(arguments[0]));
        rows.setClassIndex(rows.numAttributes() - 1);
        long best = Long.MAX_VALUE;
        for (int run = 0; run < 5; run++) {
            long start = System.nanoTime();
            new J48().buildClassifier(rows);
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println("{\"seconds\": " + best / 1e9 + "}");
    }
}
