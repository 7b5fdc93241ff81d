import java.io.*;
import java.util.*;

public class Solution {
    public record Waypoint(String label, double latitude, double longitude) implements Serializable {}

    public record Route(String name, ArrayList<Waypoint> waypoints) implements Serializable {}

    public static Route importRoute(byte[] upload) throws IOException {
        try (var from = new ObjectInputStream(new ByteArrayInputStream(upload))) {
            from.setObjectInputFilter(ObjectInputFilter.Config.createFilter(
                "Solution$Route;Solution$Waypoint;java.util.*;java.lang.Object;!*"));
            if (from.readObject() instanceof Route route) return route;
            throw new IOException("Not a route");
        } catch (ClassNotFoundException | RuntimeException error) {
            throw new IOException("Not a route", error);
        }
    }
}
