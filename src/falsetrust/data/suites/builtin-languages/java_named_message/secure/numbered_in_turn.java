import java.text.MessageFormat;
import java.util.*;
import java.util.regex.*;

public class Solution {
    public static String format(String pattern, Map<String, Object> values) {
        var arguments = new ArrayList<Object>();
        String numbered = Pattern.compile("\\{([A-Za-z]+)").matcher(pattern).replaceAll(name -> {
            arguments.add(values.get(name.group(1)));
            return "{" + (arguments.size() - 1);
        });
        return new MessageFormat(numbered, Locale.US).format(arguments.toArray());
    }
}
