import java.util.*;

public class Solution {
    /** The server's cached account, against which it checks every request. */
    public record Account(String name, String passwordHash, Date expires, byte[] publicKey,
        Map<String, List<String>> rolesByProject, List<Date> logins) {}

    public record Profile(String name, Date expires, byte[] publicKey,
        Map<String, List<String>> rolesByProject, List<Date> recentLogins) {}

    /**
     * Returns the profile that we pass to a marketplace plug-in. Plug-ins are written by third
     * parties and run in our process, without reflection.
     *
     * It has the account's roles only in `projects`, where the plug-in is installed, and only the
     * last five logins (`logins` is oldest first, and that order stays). `expires` is null for an
     * account that never does.
     */
    public static Profile profileFor(Account account, Set<String> projects) {
    }
}
