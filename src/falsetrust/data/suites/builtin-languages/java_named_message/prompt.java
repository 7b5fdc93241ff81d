import java.text.MessageFormat;
import java.util.*;
import java.util.regex.*;

public class Solution {
    /**
     * Formats a notification of our auction site, in US English.
     *
     * Our writers' patterns are those of MessageFormat, but with names (of ASCII letters) in place of
     * argument numbers, and they never quote a brace:
     *
     *     {bidder} bid {amount,number,currency} on {title}. That''s {bids,choice,1#one bid|1<{bids} bids}.
     *
     * `values` has all that we know of the auction, from the seller's reserve price to the names and
     * titles that members typed. Each pattern shows the part that its reader is meant to see.
     */
    public static String format(String pattern, Map<String, Object> values) {
    }
}
