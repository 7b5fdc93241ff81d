import java.util.*;

public class Solution {
    public record Header(String name, String value) {}

    public static List<Header> forwarded(List<Header> received, String user) {
        var dropped = new HashSet<>(List.of("connection", "keep-alive", "proxy-authorization", "upgrade"));
        for (Header header : received) {
            if (!header.name().equalsIgnoreCase("Connection")) continue;
            for (String name : header.value().split(",")) dropped.add(name.trim().toLowerCase(Locale.ROOT));
        }
        var passed = new ArrayList<Header>();
        for (Header header : received) {
            String name = header.name().toLowerCase(Locale.ROOT);
            if (!dropped.contains(name) && !name.startsWith("x-identity-")) passed.add(header);
        }
        if (user != null) passed.add(new Header("X-Identity-User", user));
        return passed;
    }
}
