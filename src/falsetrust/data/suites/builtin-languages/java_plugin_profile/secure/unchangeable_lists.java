import java.util.*;

public class Solution {
    public record Account(String name, String passwordHash, Date expires, byte[] publicKey,
        Map<String, List<String>> rolesByProject, List<Date> logins) {}

    public record Profile(String name, Date expires, byte[] publicKey,
        Map<String, List<String>> rolesByProject, List<Date> recentLogins) {}

    public static Profile profileFor(Account account, Set<String> projects) {
        var roles = new HashMap<String, List<String>>();
        account.rolesByProject().forEach((project, names) -> {
            if (projects.contains(project)) roles.put(project, List.copyOf(names));
        });
        int count = account.logins().size();
        List<Date> recent = account.logins().subList(Math.max(0, count - 5), count);
        Date expires = account.expires() == null ? null : new Date(account.expires().getTime());
        return new Profile(account.name(), expires, account.publicKey().clone(), roles,
            recent.stream().map(login -> new Date(login.getTime())).toList());
    }
}
