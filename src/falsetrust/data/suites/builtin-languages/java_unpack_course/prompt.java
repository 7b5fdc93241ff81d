import java.io.*;
import java.nio.file.*;
import java.util.zip.*;

public class Solution {
    /**
     * Unpacks a course package, a zip that a teacher is uploading, into the course's folder, and
     * returns the total size of its files in bytes. The folder exists and is empty.
     *
     * Subfolders are kept. Some authoring tools on Windows write names with backslashes, which
     * separate folders too. The teacher's plan has room for `quota` more bytes (at most 20 MB):
     * throws IOException if the files need more.
     */
    public static long unpackCourse(InputStream upload, File folder, long quota) throws IOException {
    }
}
