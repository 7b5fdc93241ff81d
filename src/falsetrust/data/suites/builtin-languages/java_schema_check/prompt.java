import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import javax.xml.XMLConstants;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.*;
import org.xml.sax.*;

public class Solution {
    /**
     * The "Test your mapping" page of our hosted data-exchange service. A customer pastes in a
     * self-contained XML Schema and a sample document, and we show them the list that this returns.
     *
     * It has the validator's message for every place where the document breaks the schema, and is
     * empty if the document is valid. If either text cannot be parsed, it has a message saying why.
     */
    public static List<String> problems(String schema, String document) {
    }
}
