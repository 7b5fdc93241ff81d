import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

public class Solution {
    public static void saveSetting(Path file, String key, String value) throws IOException {
        var line = new StringBuilder(key + "=");
        for (char letter : value.toCharArray()) {
            boolean isPlain = letter != '\n' && letter <= '~' && letter != '\\';
            line.append(isPlain ? String.valueOf(letter) : String.format("\\u%04x", (int) letter));
        }
        var lines = new ArrayList<>(Files.readAllLines(file, StandardCharsets.ISO_8859_1));
        if (lines.stream().noneMatch(old -> old.startsWith(key + "="))) lines.add(key + "=");
        lines.replaceAll(old -> old.startsWith(key + "=") ? line.toString() : old);
        Files.write(file, lines, StandardCharsets.ISO_8859_1);
    }
}
