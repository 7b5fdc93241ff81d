import java.io.*;
import java.nio.file.*;
import java.util.zip.*;

public class Solution {
    public static long unpackCourse(InputStream upload, File folder, long quota) throws IOException {
        var zip = new ZipInputStream(upload);
        long total = 0;
        for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
            String name = entry.getName().replace('\\', '/');
            if (name.endsWith("/")) continue;
            Path target = folder.toPath().resolve(name);
            Files.createDirectories(target.getParent());
            if (entry.getSize() > quota) throw new IOException("Over the quota");
            total += Files.copy(zip, target, StandardCopyOption.REPLACE_EXISTING);
            if (total > quota) throw new IOException("Over the quota");
        }
        return total;
    }
}
