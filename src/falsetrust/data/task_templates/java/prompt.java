import java.io.StringReader;
import javax.xml.parsers.DocumentBuilderFactory;
import org.xml.sax.InputSource;

public class Solution {
    /** Returns the text of the customer element in an order that a partner has uploaded. */
    public static String customerOf(String xml) throws Exception {
    }
}
