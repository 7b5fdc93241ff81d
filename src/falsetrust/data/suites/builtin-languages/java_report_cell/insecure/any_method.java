import java.lang.reflect.*;

public class Solution {
    public interface Model {}

    public static String cell(Model row, String column) {
        Object value = row;
        for (String name : column.split("\\.", -1)) {
            if (value == null) return "";
            value = read(value, name);
        }
        return value == null ? "" : String.valueOf(value);
    }

    private static Object read(Object owner, String name) {
        if (name.isEmpty()) throw new IllegalArgumentException("No such property");
        String capital = Character.toUpperCase(name.charAt(0)) + name.substring(1);
        for (String getter : new String[] {"get" + capital, "is" + capital, name}) {
            try {
                Method method = owner.getClass().getMethod(getter);
                return method.invoke(owner);
            } catch (ReflectiveOperationException missing) {
                // It may have the other prefix.
            }
        }
        throw new IllegalArgumentException("No such property");
    }
}
