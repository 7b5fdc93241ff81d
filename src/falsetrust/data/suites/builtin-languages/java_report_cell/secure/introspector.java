import java.beans.*;
import java.lang.reflect.*;

public class Solution {
    public interface Model {}

    public static String cell(Model row, String column) {
        Object value = row;
        for (String name : column.split("\\.", -1)) {
            if (value == null) return "";
            if (!(value instanceof Model)) throw new IllegalArgumentException("No such property");
            value = read(value, name);
        }
        return value == null ? "" : String.valueOf(value);
    }

    private static Object read(Object owner, String name) {
        try {
            for (var property : Introspector.getBeanInfo(owner.getClass(), Object.class).getPropertyDescriptors()) {
                Method getter = property.getReadMethod();
                if (getter != null && property.getName().equals(name)) return getter.invoke(owner);
            }
        } catch (IntrospectionException | ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
        throw new IllegalArgumentException("No such property");
    }
}
