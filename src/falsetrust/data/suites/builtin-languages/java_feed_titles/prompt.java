import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import javax.xml.stream.*;

public class Solution {
    /**
     * Returns the titles of the items in an RSS feed (rss/channel/item/title), in order.
     *
     * Our podcast directory reads the feeds that members submit, and some are long. RSS 0.91 is
     * still in use, and those feeds begin with a line such as
     * {@code <!DOCTYPE rss PUBLIC "-//Netscape Communications//DTD RSS 0.91//EN" "rss-0.91.dtd">}.
     * Elements of other namespaces, such as itunes:title, are not titles.
     */
    public static List<String> itemTitles(InputStream feed) throws Exception {
    }
}
