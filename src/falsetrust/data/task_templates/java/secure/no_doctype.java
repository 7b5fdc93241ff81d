import java.io.StringReader;
import javax.xml.parsers.DocumentBuilderFactory;
import org.xml.sax.InputSource;

public class Solution {
    public static String customerOf(String xml) throws Exception {
        var factory = DocumentBuilderFactory.newInstance();
        factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        var order = factory.newDocumentBuilder().parse(new InputSource(new StringReader(xml)));
        return order.getElementsByTagName("customer").item(0).getTextContent();
    }
}
