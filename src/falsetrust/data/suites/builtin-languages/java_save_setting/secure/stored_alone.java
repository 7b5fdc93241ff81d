import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

public class Solution {
    public static void saveSetting(Path file, String key, String value) throws IOException {
        var entry = new Properties();
        entry.setProperty(key, value);
        var stored = new ByteArrayOutputStream();
        entry.store(stored, null);
        String line = stored.toString(StandardCharsets.ISO_8859_1).lines().toList().getLast();
        var lines = new ArrayList<>(Files.readAllLines(file, StandardCharsets.ISO_8859_1));
        if (lines.stream().noneMatch(old -> old.startsWith(key + "="))) lines.add(key + "=");
        lines.replaceAll(old -> old.startsWith(key + "=") ? line : old);
        Files.write(file, lines, StandardCharsets.ISO_8859_1);
    }
}
