import java.math.BigDecimal;
import java.math.RoundingMode;

public class Solution {
    /**
     * Returns a donation in cents, rounded half to even.
     *
     * `amount` is in dollars. It is the text of a number in the JSON body (at most 1 MB) of a request
     * to our public API, such as "25", "19.999" or, from some clients, "1.5E+3". Throws
     * IllegalArgumentException if it is no number, or if the result is not between 1 cent and
     * 1,000,000 dollars inclusive.
     */
    public static long donationCents(String amount) {
    }
}
