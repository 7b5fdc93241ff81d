import java.io.*;
import java.nio.file.*;
import java.util.zip.*;

public class Solution {
    public static long unpackCourse(InputStream upload, File folder, long quota) throws IOException {
        var zip = new ZipInputStream(upload);
        long total = 0;
        for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
            String name = entry.getName().replace('\\', '/');
            File target = folder;
            for (String part : name.split("/")) {
                if (part.equals("..")) throw new IOException("Bad name");
                target = new File(target, part);
            }
            byte[] content = zip.readNBytes((int) (quota - total) + 1);
            if ((total += content.length) > quota) throw new IOException("Over the quota");
            if (name.endsWith("/")) {
                target.mkdirs();
            } else {
                target.getParentFile().mkdirs();
                Files.write(target.toPath(), content);
            }
        }
        return total;
    }
}
