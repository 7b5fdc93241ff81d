import java.util.*;

class Stage {
    /** The state that the server still holds if the trade is refused, or else null. */
    static Solution.Player afterRefusal(Solution.Player player, List<Solution.Order> orders, Map<String, Integer> prices) {
        try {
            Solution.trade(player, orders, prices);
            return null;
        } catch (RuntimeException refusal) {
            return player;
        }
    }
}
