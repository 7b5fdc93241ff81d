import java.util.*;

public class Solution {
    public record Player(int gold, Map<String, Integer> items) {}

    public record Order(String item, int quantity) {}

    public static Player trade(Player player, List<Order> orders, Map<String, Integer> prices) {
        long gold = player.gold();
        var items = new HashMap<>(player.items());
        for (Order order : orders) {
            Integer price = prices.get(order.item());
            if (price == null) throw new IllegalArgumentException("No price");
            long quantity = order.quantity(), held = items.getOrDefault(order.item(), 0) + quantity;
            gold -= quantity * (quantity > 0 ? price : price / 2);
            if (Math.min(gold, held) < 0 || Math.max(gold, held) > Integer.MAX_VALUE) {
                throw new IllegalArgumentException("Impossible order");
            }
            items.put(order.item(), (int) held);
            items.remove(order.item(), 0);
        }
        return new Player((int) gold, items);
    }
}
