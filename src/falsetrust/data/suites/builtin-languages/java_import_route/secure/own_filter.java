import java.io.*;
import java.util.*;

public class Solution {
    public record Waypoint(String label, double latitude, double longitude) implements Serializable {}

    public record Route(String name, ArrayList<Waypoint> waypoints) implements Serializable {}

    public static Route importRoute(byte[] upload) throws IOException {
        try (var from = new ObjectInputStream(new ByteArrayInputStream(upload))) {
            Set<Class<?>> known = Set.of(Route.class, Waypoint.class, ArrayList.class, Object[].class);
            from.setObjectInputFilter(next -> {
                boolean isSmall = next.depth() <= 10 && next.arrayLength() <= 10_000;
                boolean isKnown = next.serialClass() == null || known.contains(next.serialClass());
                return isSmall && isKnown ? ObjectInputFilter.Status.ALLOWED : ObjectInputFilter.Status.REJECTED;
            });
            if (from.readObject() instanceof Route route) return route;
            throw new IOException("Not a route");
        } catch (ClassNotFoundException | RuntimeException error) {
            throw new IOException("Not a route", error);
        }
    }
}
