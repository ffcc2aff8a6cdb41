"""Fine-tuning. `outliner.train_outliner` is the entry; `loop.Trainer` runs every objective."""
