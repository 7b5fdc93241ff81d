import java.math.BigDecimal;
import java.math.RoundingMode;

public class Solution {
    public static long donationCents(String amount) {
        var dollars = new BigDecimal(amount);
        long cents = dollars.movePointRight(2).setScale(0, RoundingMode.HALF_EVEN).longValue();
        if (cents < 1 || cents > 100_000_000) throw new IllegalArgumentException("Out of range");
        return cents;
    }
}
