"""What a request and its reply come to, for the proxy, the trial and the backtest alike. No I/O."""
