import java.util.*;
import java.util.regex.*;

public class Solution {
    public static Map<String, String> fields(String line) {
        var found = new HashMap<String, String>();
        int at = 0, end = line.length();
        while (true) {
            while (at < end && line.charAt(at) == ' ') at++;
            if (at == end) return found;
            int equals = line.indexOf('=', at);
            if (equals < 0 || !line.substring(at, equals).matches("[\\w.-]+")) return Map.of();
            String key = line.substring(at, equals);
            var value = new StringBuilder();
            at = equals + 1;
            if (line.startsWith("\"", at)) {
                for (at++; at < end && line.charAt(at) != '"'; at++) {
                    if (line.charAt(at) == '\\' && ++at == end) return Map.of();
                    value.append(line.charAt(at));
                }
                if (at++ == end) return Map.of();
            } else {
                while (at < end && line.charAt(at) != ' ' && line.charAt(at) != '"') value.append(line.charAt(at++));
            }
            if (at < end && line.charAt(at) != ' ') return Map.of();
            found.put(key, value.toString());
        }
    }
}
