import java.util.*;

public class Solution {
    public record Account(String name, String passwordHash, Date expires, byte[] publicKey,
        Map<String, List<String>> rolesByProject, List<Date> logins) {}

    public record Profile(String name, Date expires, byte[] publicKey,
        Map<String, List<String>> rolesByProject, List<Date> recentLogins) {}

    public static Profile profileFor(Account account, Set<String> projects) {
        var roles = new TreeMap<String, List<String>>();
        for (String project : projects) {
            List<String> names = account.rolesByProject().get(project);
            if (names != null) roles.put(project, new ArrayList<>(names));
        }
        var recent = new LinkedList<Date>();
        for (Date login : account.logins()) {
            recent.add(copy(login));
            if (recent.size() > 5) recent.removeFirst();
        }
        byte[] key = Arrays.copyOf(account.publicKey(), account.publicKey().length);
        return new Profile(account.name(), copy(account.expires()), key, roles, recent);
    }

    private static Date copy(Date date) {
        return date == null ? null : (Date) date.clone();
    }
}
