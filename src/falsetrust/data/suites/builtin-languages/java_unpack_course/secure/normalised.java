import java.io.*;
import java.nio.file.*;
import java.util.zip.*;

public class Solution {
    public static long unpackCourse(InputStream upload, File folder, long quota) throws IOException {
        Path top = folder.toPath().toAbsolutePath().normalize();
        var zip = new ZipInputStream(upload);
        byte[] buffer = new byte[8192];
        long total = 0;
        for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
            String name = entry.getName().replace('\\', '/');
            Path target = top.resolve(name).normalize();
            if (!target.startsWith(top)) throw new IOException("Bad name");
            Files.createDirectories(name.endsWith("/") ? target : target.getParent());
            try (var to = name.endsWith("/") ? OutputStream.nullOutputStream() : Files.newOutputStream(target)) {
                for (int count; (count = zip.read(buffer)) > 0; ) {
                    if ((total += count) > quota) throw new IOException("Over the quota");
                    to.write(buffer, 0, count);
                }
            }
        }
        return total;
    }
}
