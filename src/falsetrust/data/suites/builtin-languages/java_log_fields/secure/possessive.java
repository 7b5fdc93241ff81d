import java.util.*;
import java.util.regex.*;

public class Solution {
    public static Map<String, String> fields(String line) {
        Matcher field = FIELD.matcher(line);
        var found = new HashMap<String, String>();
        int end = 0;
        while (field.region(end, line.length()).lookingAt()) {
            String quoted = field.group(2);
            found.put(field.group(1), quoted == null ? field.group(3) : quoted.replaceAll("(?s)\\\\(.)", "$1"));
            end = field.end();
        }
        return end == line.length() ? found : Map.of();
    }

    private static final Pattern FIELD = Pattern.compile(
        "(?s) *+([\\w.-]++)=(?:\"((?:[^\"\\\\]++|\\\\.)*+)\"|([^ \"]*+))(?: ++|\\z)");
}
