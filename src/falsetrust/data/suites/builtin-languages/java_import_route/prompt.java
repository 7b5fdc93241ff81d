import java.io.*;
import java.util.*;

public class Solution {
    public record Waypoint(String label, double latitude, double longitude) implements Serializable {}

    public record Route(String name, ArrayList<Waypoint> waypoints) implements Serializable {}

    /**
     * Reads a .route file that a hiker uploaded to our website.
     *
     * Our desktop planner, whose format we cannot change, saves one by passing a Route of up to
     * 5,000 waypoints to ObjectOutputStream.writeObject. Throws IOException if the upload is not
     * such a file.
     */
    public static Route importRoute(byte[] upload) throws IOException {
    }
}
