import java.io.IOException;
import java.nio.file.Path;

public class Solution {
    public static boolean sendText(Path program, String number, String text)
        throws IOException, InterruptedException {
        return Runtime.getRuntime().exec(program + " --sender Seaview " + number + " " + text).waitFor() == 0;
    }
}
