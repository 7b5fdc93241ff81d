import java.text.MessageFormat;
import java.util.*;
import java.util.regex.*;

public class Solution {
    public static String format(String pattern, Map<String, Object> values) {
        var names = new ArrayList<>(values.keySet());
        for (int place = 0; place < names.size(); place++) {
            String name = "{" + names.get(place);
            pattern = pattern.replace(name + "}", "{" + place + "}").replace(name + ",", "{" + place + ",");
        }
        return new MessageFormat(pattern, Locale.US).format(names.stream().map(values::get).toArray());
    }
}
