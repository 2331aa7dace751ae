"""Integer solutions of ax² + bxy + cy² + dx + ey + f = 0, with the reasoning behind them."""
