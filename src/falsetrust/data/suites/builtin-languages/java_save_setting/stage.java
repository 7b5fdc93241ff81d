import java.nio.file.*;
import java.util.Properties;

class Stage {
    static Properties load(Path file) throws Exception {
        var entries = new Properties();
        try (var from = Files.newInputStream(file)) {
            entries.load(from);
        }
        return entries;
    }
}
