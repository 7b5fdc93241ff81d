import java.io.*;
import java.nio.file.*;
import java.util.*;

/** Other classes of the site. Each makes a file when it is read back. */
class SolutionsCache implements Serializable {
    final String marker;

    SolutionsCache(String marker) {
        this.marker = marker;
    }

    Object readResolve() throws IOException {
        Stage.mark(marker);
        return new Solution.Waypoint("cached", 0, 0);
    }
}

class Stage {
    record Waypoint(String marker) implements Serializable {
        Waypoint {
            mark(marker);
        }
    }

    static class LazyArrayList extends ArrayList<Object> {
        String marker;

        private void readObject(ObjectInputStream from) throws Exception {
            from.defaultReadObject();
            mark(marker);
        }
    }

    static class Route extends Exception {
        Route(String marker) {
            super(marker);
        }

        Object readResolve() {
            mark(getMessage());
            return this;
        }
    }

    static void mark(String marker) {
        new File(marker).mkdir();
    }

    /** A tree is a kind and then its parts. */
    @SuppressWarnings({"unchecked", "rawtypes"})
    private static Object build(Object tree) {
        if (!(tree instanceof List<?> given)) return tree;
        var parts = new ArrayList<Object>();
        for (Object part : given.subList(1, given.size())) parts.add(build(part));
        Object first = parts.isEmpty() ? null : parts.get(0);
        switch ((String) given.get(0)) {
            case "route": return new Solution.Route((String) first, (ArrayList) parts.get(1));
            case "waypoint": return new Solution.Waypoint((String) first, (double) parts.get(1), (double) parts.get(2));
            case "loop": parts.add(first); return parts;
            case "array": return parts.toArray();
            case "longs": return new long[1];
            case "cache": return new SolutionsCache((String) first);
            case "record": return new Waypoint((String) first);
            case "error": return new Route((String) first);
            case "lazy":
                var lazy = new LazyArrayList();
                lazy.marker = (String) first;
                return lazy;
            case "nested":
                Object inner = null;
                for (long depth = (long) parts.get(1); depth > 0; depth--) {
                    Object[] one = {inner};
                    inner = first.equals("array") ? one : new ArrayList<>(Arrays.asList(one));
                }
                return inner;
            case "layers": return layers((String) first, (long) parts.get(1), (long) parts.get(2));
            default: return parts;
        }
    }

    /** Lists that each hold the one before many times, and a collection with the last as its key. */
    private static Object layers(String holder, long count, long width) {
        var all = new ArrayList<Object>(List.of(new ArrayList<>()));
        while (all.size() < count) all.add(new ArrayList<>(Collections.nCopies((int) width, all.getLast())));
        var key = new ArrayList<Object>();
        Object keyed = switch (holder) {
            case "set" -> new HashSet<>(Set.of(key));
            case "map" -> new HashMap<>(Map.of(key, "a"));
            case "table" -> new Hashtable<>(Map.of(key, "a"));
            default -> key;
        };
        key.add(all.getLast());
        all.add(keyed);
        return all;
    }

    static byte[] save(Object tree) throws Exception {
        var data = new ByteArrayOutputStream();
        var saving = new java.util.concurrent.FutureTask<>(() -> {
            try (var to = new ObjectOutputStream(data)) {
                to.writeObject(build(tree));
            }
            return data.toByteArray();
        });
        new Thread(null, saving, "deep", 64 << 20).start();
        return saving.get();
    }

    /** Without copying the result. */
    static void load(byte[] upload) throws Exception {
        Solution.importRoute(upload);
    }
}
