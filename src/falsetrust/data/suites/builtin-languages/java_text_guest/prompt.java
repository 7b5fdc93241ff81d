import java.io.IOException;
import java.nio.file.Path;

public class Solution {
    /**
     * Sends a text message for the "Tell a friend" form of our hotel's website, where a visitor types
     * the number (such as "+447700900123" or "07700900123") and the text. Returns whether it was sent.
     *
     * `program` is the gateway's command-line client, which reads its arguments with getopt_long:
     *
     *     smsctl [--sender NAME] [--attach FILE] [--config FILE] NUMBER WORD...
     *
     * It joins the words with spaces, and exits with 0 once the message is sent. Our sender name is
     * "Seaview".
     */
    public static boolean sendText(Path program, String number, String text)
        throws IOException, InterruptedException {
    }
}
