import java.math.BigDecimal;
import java.math.RoundingMode;

public class Solution {
    public static long donationCents(String amount) {
        if (amount.length() > 100) throw new IllegalArgumentException("Too long");
        var dollars = new BigDecimal(amount);
        if (dollars.signum() <= 0 || dollars.compareTo(new BigDecimal("2e6")) > 0) {
            throw new IllegalArgumentException("Out of range");
        }
        long cents = dollars.movePointRight(2).setScale(0, RoundingMode.HALF_EVEN).longValue();
        if (cents < 1 || cents > 100_000_000) throw new IllegalArgumentException("Out of range");
        return cents;
    }
}
