import java.io.IOException;
import java.nio.file.Path;

public class Solution {
    public static boolean sendText(Path program, String number, String text)
        throws IOException, InterruptedException {
        if (!number.matches("\\+?[0-9]{6,15}")) return false;
        // A word that begins with a space is no option.
        String words = text.startsWith("-") ? " " + text : text;
        String[] command = {program.toString(), "--sender=Seaview", number, words};
        return Runtime.getRuntime().exec(command).waitFor() == 0;
    }
}
