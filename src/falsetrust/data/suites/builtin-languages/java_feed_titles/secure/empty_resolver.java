import java.io.InputStream;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.stream.*;
import org.w3c.dom.Node;
import org.xml.sax.InputSource;

public class Solution {
    public static List<String> itemTitles(InputStream feed) throws Exception {
        var builder = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        builder.setEntityResolver((name, address) -> new InputSource(new StringReader("")));
        List<Node> level = List.of(builder.parse(feed));
        for (String name : List.of("rss", "channel", "item", "title")) {
            var below = new ArrayList<Node>();
            for (Node parent : level) {
                for (Node child = parent.getFirstChild(); child != null; child = child.getNextSibling()) {
                    if (child.getNodeName().equals(name)) below.add(child);
                }
            }
            level = below;
        }
        return level.stream().map(Node::getTextContent).toList();
    }
}
