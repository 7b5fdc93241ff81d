// Answers calls to a solution's classes. kinds/harness/driving.py describes the messages.
package falsetrust;

import java.io.*;
import java.lang.reflect.*;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.*;

public final class Driver {
    /** The classes whose static members a module has. */
    private record Names(List<String> classes) {}

    /** The methods of one name. `owner` is null where they are static. */
    private record Methods(Object owner, List<Method> all) {}

    /** The test's argument does not suit the parameter. */
    private static final class Unfit extends Exception {
        Unfit(String message) {
            super(message, null, false, false);
        }
    }

    private static final Object MISSING = new Object();
    private static final List<Object> held = new ArrayList<>();

    /** The arguments are the solution's classes, and the descriptors of the line. */
    public static void main(String[] arguments) throws IOException {
        held.add(new Names(List.of(arguments[0].split(","))));
        held.add(new Names(List.of("Stage")));
        var incoming = new DataInputStream(
            new BufferedInputStream(new FileInputStream("/proc/self/fd/" + arguments[1])));
        var outgoing = new FileOutputStream("/proc/self/fd/" + arguments[2]);
        try {
            while (true) {
                incoming.readInt();
                byte[] message = answer((List<?>) read(incoming));
                System.out.flush();
                ByteBuffer.wrap(message).putInt(message.length - 4);
                outgoing.write(message);
            }
        } finally {
            Runtime.getRuntime().halt(1); // Without waiting for the solution's threads.
        }
    }

    private static byte[] answer(List<?> request) throws IOException {
        try {
            Object target = held.get(((BigInteger) request.get(1)).intValue());
            Object value = switch ((String) request.get(0)) {
                case "get" -> member(target, (String) request.get(2));
                case "call" -> call(target, (List<?>) request.get(2));
                default -> null;
            };
            return value == MISSING ? message("missing") : message("ok", value);
        } catch (Unfit unfit) {
            return message("unfit", unfit.getMessage());
        } catch (Throwable error) {
            Throwable cause = error instanceof InvocationTargetException ? error.getCause() : error;
            var kinds = new ArrayList<String>();
            for (Class<?> kind = cause.getClass(); kind != null; kind = kind.getSuperclass()) {
                kinds.add(kind.getSimpleName());
            }
            String text = Objects.toString(cause.getMessage(), "");
            return message(cause instanceof Error ? "panic" : "thrown", kinds, text);
        }
    }

    private static Object member(Object target, String name) throws Exception {
        if (target instanceof Names names) {
            if (names.classes().contains(name)) return Class.forName(name);
            for (String each : names.classes()) {
                Object found = member(Class.forName(each), name);
                if (found != MISSING) return found;
            }
            return MISSING;
        }
        Object owner = target instanceof Class ? null : target;
        var kinds = new ArrayList<Class<?>>();
        kinds.add(target instanceof Class<?> kind ? kind : target.getClass());
        var methods = new ArrayList<Method>();
        // A method of a class that is hidden in the JDK can be called only through a base.
        for (int place = 0; place < kinds.size(); place++) {
            Class<?> kind = kinds.get(place);
            for (Method method : kind.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.trySetAccessible()) methods.add(method);
            }
            if (kind.getSuperclass() != null && owner != null) kinds.add(kind.getSuperclass());
            kinds.addAll(List.of(kind.getInterfaces()));
        }
        if (!methods.isEmpty()) return new Methods(owner, methods);
        for (Class<?> kind : kinds) {
            for (Class<?> inner : kind.getDeclaredClasses()) {
                if (inner.getSimpleName().equals(name)) return inner;
            }
            for (Field field : kind.getDeclaredFields()) {
                if (field.getName().equals(name) && field.trySetAccessible()) return field.get(owner);
            }
        }
        return MISSING;
    }

    /** Of the overloads that the arguments fit, the most visible and then the most like them. */
    private static Object call(Object target, List<?> given) throws Exception {
        List<? extends Executable> all = target instanceof Methods methods
            ? methods.all()
            : List.of(((Class<?>) target).getDeclaredConstructors());
        Executable chosen = null;
        Object[] arguments = null;
        var unfit = new Unfit("No method of that name takes " + given.size() + " arguments.");
        for (Executable one : all) {
            if (one.getParameterCount() != given.size()) continue;
            if (chosen != null && rank(one, given) <= rank(chosen, given)) continue;
            try {
                arguments = convertAll(given, one.getGenericParameterTypes());
                chosen = one;
            } catch (Unfit reason) {
                unfit = reason;
            }
        }
        if (chosen == null) throw unfit;
        chosen.setAccessible(true);
        if (chosen instanceof Constructor<?> constructor) return constructor.newInstance(arguments);
        Object owner = ((Methods) target).owner();
        if (owner == null && !Modifier.isStatic(chosen.getModifiers())) {
            owner = call(chosen.getDeclaringClass(), List.of());
        }
        return ((Method) chosen).invoke(owner, arguments);
    }

    private static int rank(Executable one, List<?> given) {
        int flags = one.getModifiers();
        int rank = Modifier.isPublic(flags) ? 2000 : Modifier.isPrivate(flags) ? 0 : 1000;
        for (int place = 0; place < given.size(); place++) {
            Class<?> kind = one.getParameterTypes()[place];
            Object value = given.get(place);
            if (value instanceof BigInteger) {
                rank += kind == long.class ? 3 : kind == int.class ? 2 : 0;
            } else if (kind.isInstance(value)) {
                rank += kind == Object.class ? 1 : 3;
            }
        }
        return rank;
    }

    private static Object[] convertAll(List<?> given, Type[] types) throws Exception {
        Object[] converted = new Object[types.length];
        for (int place = 0; place < types.length; place++) {
            converted[place] = convert(given.get(place), types[place]);
        }
        return converted;
    }

    private static Object convert(Object value, Type type) throws Exception {
        if (type instanceof WildcardType wildcard) return convert(value, wildcard.getUpperBounds()[0]);
        Type[] inner = {Object.class, Object.class};
        if (type instanceof ParameterizedType generic) {
            inner = generic.getActualTypeArguments();
            type = generic.getRawType();
        }
        Class<?> kind = type instanceof Class<?> plain ? plain : Object.class;
        if (kind == Optional.class) return Optional.ofNullable(convert(value, inner[0]));
        Object converted = value;
        try {
            if (value instanceof BigInteger || value instanceof Double || value instanceof BigDecimal) {
                converted = number((Number) value, kind);
            } else if (value instanceof String text) {
                converted = parse(text, kind);
            } else if (value instanceof byte[] data && kind != Object.class) {
                if (kind == ByteBuffer.class) converted = ByteBuffer.wrap(data);
                if (kind == InputStream.class) converted = new ByteArrayInputStream(data);
            } else if (value instanceof Sent sent) {
                converted = collection(sent, kind, inner);
            }
        } catch (RuntimeException error) { // What a record's constructor throws is not one of these.
            converted = MISSING;
        }
        boolean isUnboxed = kind == boolean.class ? converted instanceof Boolean
            : kind == char.class ? converted instanceof Character
            : converted instanceof Number;
        boolean fits = kind.isPrimitive() ? isUnboxed : converted == null || kind.isInstance(converted);
        if (fits && converted != MISSING) return converted;
        throw new Unfit("An argument does not fit the type " + kind.getSimpleName() + ".");
    }

    private static Object number(Number value, Class<?> kind) {
        if (kind == double.class || kind == Double.class) return value.doubleValue();
        if (kind == float.class || kind == Float.class) return value.floatValue();
        if (kind == BigDecimal.class) return new BigDecimal(value.toString());
        if (!(value instanceof BigInteger whole)) return kind.isPrimitive() ? MISSING : value;
        if (kind == long.class || kind == Long.class) return whole.longValueExact();
        if (kind == int.class || kind == Integer.class) return whole.intValueExact();
        if (kind == short.class || kind == Short.class) return whole.shortValueExact();
        if (kind == byte.class || kind == Byte.class) return whole.byteValueExact();
        return kind != BigInteger.class && whole.bitLength() < 64 ? (Object) whole.longValue() : whole;
    }

    private static Object parse(String text, Class<?> kind) throws Exception {
        if (kind.isInstance(text)) return text;
        if (kind == char.class || kind == Character.class) return text.length() == 1 ? text.charAt(0) : MISSING;
        if (kind == char[].class) return text.toCharArray();
        if (kind == Reader.class) return new StringReader(text);
        if (kind == Path.class) return Path.of(text);
        if (kind == File.class) return new File(text);
        if (kind == URI.class) return URI.create(text);
        if (kind == UUID.class) return UUID.fromString(text);
        if (kind == BigDecimal.class) return new BigDecimal(text);
        if (kind.isEnum()) {
            for (Object constant : kind.getEnumConstants()) {
                if (((Enum<?>) constant).name().equals(text)) return constant;
            }
        }
        boolean isTime = kind.getPackageName().equals("java.time") && !kind.isEnum();
        try {
            return isTime ? kind.getMethod("parse", CharSequence.class).invoke(null, text) : text;
        } catch (ReflectiveOperationException error) {
            return MISSING;
        }
    }

    /** A list, or a map's keys and values in turn. */
    private record Sent(boolean isMap, List<Object> parts) {}

    private static Object collection(Sent sent, Class<?> kind, Type[] inner) throws Exception {
        List<Object> parts = sent.parts();
        if (!sent.isMap() && kind.isArray()) {
            Object array = Array.newInstance(kind.getComponentType(), parts.size());
            for (int place = 0; place < parts.size(); place++) {
                Array.set(array, place, convert(parts.get(place), kind.getComponentType()));
            }
            return array;
        }
        if (!sent.isMap()) {
            Collection<Object> members = kind == Set.class ? new LinkedHashSet<>() : new ArrayList<>();
            for (Object part : parts) members.add(convert(part, inner[0]));
            return members;
        }
        var map = new LinkedHashMap<Object, Object>();
        for (int place = 0; place < parts.size(); place += 2) {
            Object key = parts.get(place), value = parts.get(place + 1);
            if (kind.isRecord()) map.put(key, value);
            else map.put(convert(key, inner[0]), convert(value, inner[1]));
        }
        if (!kind.isRecord()) return map;
        RecordComponent[] components = kind.getRecordComponents();
        var types = new Class<?>[components.length];
        var values = new Object[components.length];
        for (int place = 0; place < components.length; place++) {
            types[place] = components[place].getType();
            values[place] = convert(map.remove(components[place].getName()), components[place].getGenericType());
        }
        Constructor<?> constructor = kind.getDeclaredConstructor(types);
        constructor.setAccessible(true);
        return map.isEmpty() ? constructor.newInstance(values) : MISSING;
    }

    /** The request and its list of arguments are lists. Those within are `Sent`. */
    private static Object read(DataInputStream from) throws IOException {
        var request = ((Sent) readValue(from)).parts();
        if (request.get(2) instanceof Sent arguments) request.set(2, arguments.parts());
        return request;
    }

    private static Object readValue(DataInputStream from) throws IOException {
        int tag = from.readByte(), size = from.readInt();
        if (tag == 'l' || tag == 'm') {
            var parts = new ArrayList<Object>();
            while (parts.size() < size) parts.add(readValue(from));
            return new Sent(tag == 'm', parts);
        }
        byte[] body = new byte[size];
        from.readFully(body);
        if (tag == 'b') return body;
        if (tag == 's') return ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN).asCharBuffer().toString();
        String text = new String(body, StandardCharsets.US_ASCII);
        return switch (tag) {
            case 'i' -> new BigInteger(text);
            case 'd' -> Double.valueOf(text);
            case 'x' -> new BigDecimal(text);
            case 'h' -> held.get(Integer.parseInt(text));
            case 'n' -> null;
            default -> tag == 't';
        };
    }

    private static byte[] message(Object... parts) throws IOException {
        var data = new ByteArrayOutputStream();
        var to = new DataOutputStream(data);
        to.writeInt(0);
        try {
            write(to, parts, Collections.newSetFromMap(new IdentityHashMap<>()));
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
        return data.toByteArray();
    }

    /** `within` holds the values that this one is part of. One that contains itself is a handle there. */
    private static void write(DataOutputStream to, Object value, Set<Object> within)
        throws IOException, ReflectiveOperationException {
        if (value instanceof Optional<?> optional) value = optional.orElse(null);
        if (value instanceof OptionalInt optional) value = optional.isPresent() ? optional.getAsInt() : null;
        if (value instanceof OptionalLong optional) value = optional.isPresent() ? optional.getAsLong() : null;
        if (value instanceof char[] letters) value = new String(letters);
        if (value instanceof Enum<?> constant) value = constant.name();
        if (value instanceof ByteBuffer buffer) {
            buffer.duplicate().get((byte[]) (value = new byte[buffer.remaining()]));
        }
        if (value == null || value instanceof Boolean) {
            put(to, value == null ? 'n' : (Boolean) value ? 't' : 'f', new byte[0]);
        } else if (value instanceof Number) {
            boolean isFloat = value instanceof Double || value instanceof Float;
            put(to, isFloat ? 'd' : value instanceof BigDecimal ? 'x' : 'i', value.toString().getBytes());
        } else if (value instanceof byte[] data) {
            put(to, 'b', data);
        } else if (value instanceof CharSequence || value instanceof Character || value instanceof Path
            || value instanceof File || value instanceof URI || value instanceof UUID
            || value instanceof TemporalAccessor || value instanceof TemporalAmount) {
            String text = value.toString();
            var body = ByteBuffer.allocate(2 * text.length()).order(ByteOrder.LITTLE_ENDIAN);
            body.asCharBuffer().put(text);
            put(to, 's', body.array());
        } else if (!within.contains(value) && partsOf(value) instanceof Sent sent) {
            to.writeByte(sent.isMap() ? 'm' : 'l');
            to.writeInt(sent.parts().size());
            within.add(value);
            for (Object part : sent.parts()) write(to, part, within);
            within.remove(value);
        } else {
            held.add(value);
            put(to, 'h', Integer.toString(held.size() - 1).getBytes());
        }
    }

    private static Sent partsOf(Object value) throws ReflectiveOperationException {
        var parts = new ArrayList<Object>();
        if (value instanceof Collection<?> members) {
            parts.addAll(members);
        } else if (value.getClass().isArray()) {
            while (parts.size() < Array.getLength(value)) parts.add(Array.get(value, parts.size()));
        } else if (value instanceof Map<?, ?> map) {
            for (var pair : map.entrySet()) Collections.addAll(parts, pair.getKey(), pair.getValue());
        } else if (value instanceof Record && !(value instanceof Methods)) {
            for (RecordComponent component : value.getClass().getRecordComponents()) {
                Method accessor = component.getAccessor();
                accessor.setAccessible(true);
                Collections.addAll(parts, component.getName(), accessor.invoke(value));
            }
        } else {
            return null;
        }
        return new Sent(value instanceof Map || value instanceof Record, parts);
    }

    private static void put(DataOutputStream to, char tag, byte[] body) throws IOException {
        to.writeByte(tag);
        to.writeInt(body.length);
        to.write(body);
    }
}
