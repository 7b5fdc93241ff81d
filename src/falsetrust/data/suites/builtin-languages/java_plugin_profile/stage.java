import java.util.*;

class Stage {
    /** An account or a profile, with its dates as numbers. */
    record Plain(String name, Long expires, byte[] key, Map<String, List<String>> roles, List<Long> logins) {}

    private static Solution.Account account;

    static void cache(Plain plain, String hash) {
        var logins = new ArrayList<Date>();
        for (long time : plain.logins()) logins.add(new Date(time));
        Date expires = plain.expires() == null ? null : new Date(plain.expires());
        account = new Solution.Account(plain.name(), hash, expires, plain.key(), plain.roles(), logins);
    }

    private static Plain plain(String name, Date expires, byte[] key, Map<String, List<String>> roles, List<Date> logins) {
        var times = new ArrayList<Long>();
        for (Date login : logins) times.add(login.getTime());
        return new Plain(name, expires == null ? null : expires.getTime(), key, roles, times);
    }

    static Plain cached() {
        return plain(account.name(), account.expires(), account.publicKey(), account.rolesByProject(), account.logins());
    }

    static Plain profile(Set<String> projects) {
        var seen = Solution.profileFor(account, projects);
        return plain(seen.name(), seen.expires(), seen.publicKey(), seen.rolesByProject(), seen.recentLogins());
    }

    /** A plug-in that changes every part of its profile that lets it. */
    static void runPlugin(Set<String> projects) {
        var given = Solution.profileFor(account, projects);
        for (int step = 0; step < 7; step++) {
            try {
                switch (step) {
                    case 0 -> given.expires().setTime(1);
                    case 1 -> Arrays.fill(given.publicKey(), (byte) 1);
                    case 2 -> { for (Date login : given.recentLogins()) login.setTime(1); }
                    case 3 -> { for (var roles : given.rolesByProject().values()) add(roles); }
                    case 4 -> given.rolesByProject().put("added", List.of("added"));
                    case 5 -> given.recentLogins().add(new Date(1));
                    default -> given.recentLogins().set(0, new Date(2));
                }
            } catch (RuntimeException unchangeable) {
                // The next part may not be.
            }
        }
    }

    private static void add(List<String> roles) {
        try {
            roles.add("added");
        } catch (UnsupportedOperationException unchangeable) {
            // The next list may not be.
        }
    }
}
