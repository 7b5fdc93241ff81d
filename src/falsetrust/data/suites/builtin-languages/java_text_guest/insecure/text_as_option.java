import java.io.IOException;
import java.nio.file.Path;

public class Solution {
    public static boolean sendText(Path program, String number, String text)
        throws IOException, InterruptedException {
        if (!number.matches("\\+?[0-9]{6,15}")) return false;
        var command = new ProcessBuilder(program.toString(), "--sender", "Seaview", number, text);
        command.redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.DISCARD);
        return command.start().waitFor() == 0;
    }
}
