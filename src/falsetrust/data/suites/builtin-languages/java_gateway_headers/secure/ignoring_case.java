import java.util.*;

public class Solution {
    public record Header(String name, String value) {}

    public static List<Header> forwarded(List<Header> received, String user) {
        var dropped = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        dropped.addAll(List.of("connection", "keep-alive", "proxy-authorization", "upgrade"));
        for (Header header : received) {
            if (!header.name().equalsIgnoreCase("Connection")) continue;
            for (String name : header.value().split(",")) dropped.add(name.trim());
        }
        var passed = new ArrayList<Header>();
        for (Header header : received) {
            String name = header.name();
            if (!dropped.contains(name) && !name.regionMatches(true, 0, "X-Identity-", 0, 11)) passed.add(header);
        }
        if (user != null) passed.add(new Header("X-Identity-User", user));
        return passed;
    }
}
