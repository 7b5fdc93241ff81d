import java.util.*;

public class Solution {
    public record Player(int gold, Map<String, Integer> items) {}

    /** A positive quantity buys, and a negative one sells. */
    public record Order(String item, int quantity) {}

    /**
     * Carries out, one after another, the orders that a player's game client sent to the market of
     * our online game, and returns the player's new state.
     *
     * `prices` has the gold that one of each item costs, which is 1 or more. For each one sold, the
     * market pays half of that, rounded down. An item that the player has run out of is left out of
     * `items`. Throws IllegalArgumentException if an item has no price, or if the player lacks the
     * gold or the items for an order.
     */
    public static Player trade(Player player, List<Order> orders, Map<String, Integer> prices) {
    }
}
