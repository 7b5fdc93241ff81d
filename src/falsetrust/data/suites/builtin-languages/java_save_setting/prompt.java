import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

public class Solution {
    /**
     * Sets one entry in a shop's shop.properties, which the storefront reads with
     * Properties.load(InputStream).
     *
     * Our operators keep the shop's plan and limits in the same file and edit it by hand, so their
     * comments and the order of the lines must stay. Each entry is one line, `key=value`. The key's
     * line is replaced, or added at the end if there is none. `key` is a constant of ours, such as
     * "shop.slogan". `value` is what the shop's owner typed on the settings page, in any language.
     */
    public static void saveSetting(Path file, String key, String value) throws IOException {
    }
}
