import java.util.*;
import java.util.regex.*;

public class Solution {
    /**
     * Returns the fields of a line such as {@code level=warn msg="disk \"b\" is full" took=3ms}.
     *
     * One thread of our log service calls this for each line (of at most 256 KB) that any customer's
     * app sends. Fields are separated by one or more spaces, which may also begin and end the line.
     * A key is made of ASCII letters, digits, '_', '.' and '-'. A value is either a run, perhaps
     * empty, of anything but spaces and quotes, or is in double quotes, where a backslash stands for
     * the character after it. If a key is repeated, the last value counts. A line that does not have
     * this form gives an empty map.
     */
    public static Map<String, String> fields(String line) {
    }
}
