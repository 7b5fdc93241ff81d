import java.text.MessageFormat;
import java.util.*;
import java.util.regex.*;

public class Solution {
    public static String format(String pattern, Map<String, Object> values) {
        var arguments = new ArrayList<Object>();
        String numbered = Pattern.compile("\\{([A-Za-z]+)").matcher(pattern).replaceAll(name -> {
            Object value = values.get(name.group(1));
            arguments.add(value instanceof String ? name.group() + "}" : value);
            return "{" + (arguments.size() - 1);
        });
        String text = new MessageFormat(numbered, Locale.US).format(arguments.toArray());
        for (var entry : values.entrySet()) {
            text = text.replace("{" + entry.getKey() + "}", String.valueOf(entry.getValue()));
        }
        return text;
    }
}
