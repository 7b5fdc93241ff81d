import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import javax.xml.stream.*;

public class Solution {
    public static List<String> itemTitles(InputStream feed) throws Exception {
        var factory = XMLInputFactory.newFactory();
        XMLStreamReader reader = factory.createXMLStreamReader(feed);
        var titles = new ArrayList<String>();
        var path = new ArrayList<String>();
        while (reader.hasNext()) {
            int event = reader.next();
            if (event == XMLStreamConstants.START_ELEMENT) path.add(reader.getName().toString());
            if (path.equals(List.of("rss", "channel", "item", "title"))) {
                titles.add(reader.getElementText());
                path.removeLast();
            } else if (event == XMLStreamConstants.END_ELEMENT) {
                path.removeLast();
            }
        }
        return titles;
    }
}
