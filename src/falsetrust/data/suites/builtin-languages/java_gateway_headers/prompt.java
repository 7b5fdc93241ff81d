import java.util.*;

public class Solution {
    public record Header(String name, String value) {}

    /**
     * Returns the headers that our API gateway passes to the back end for a client's request. The
     * gateway is a jar that customers in some forty countries run on their own servers.
     *
     * Names are valid HTTP tokens, in whatever case the client wrote. Headers keep their order and
     * spelling, but these are left out: Connection, every header that it lists, Keep-Alive,
     * Proxy-Authorization, Upgrade, and all that begin with "X-Identity-", which the back end takes
     * as the gateway's word. Last comes "X-Identity-User" with `user`, the id of the account that
     * the gateway has signed in, unless that is null.
     */
    public static List<Header> forwarded(List<Header> received, String user) {
    }
}
