import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import javax.xml.XMLConstants;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.*;
import org.xml.sax.*;
import org.xml.sax.helpers.DefaultHandler;

public class Solution {
    public static List<String> problems(String schema, String document) {
        var found = new ArrayList<String>();
        try {
            var factory = SchemaFactory.newInstance(XMLConstants.W3C_XML_SCHEMA_NS_URI);
            factory.setProperty(XMLConstants.ACCESS_EXTERNAL_DTD, "");
            factory.setProperty(XMLConstants.ACCESS_EXTERNAL_SCHEMA, "");
            Validator validator = factory.newSchema(new StreamSource(new StringReader(schema))).newValidator();
            validator.setErrorHandler(new DefaultHandler() {
                @Override
                public void error(SAXParseException error) {
                    found.add(error.getMessage());
                }
            });
            validator.validate(new StreamSource(new StringReader(document)));
        } catch (SAXException | java.io.IOException error) {
            found.add(error.getMessage());
        }
        return found;
    }
}
