"""Fine-tuning. `outliner.train_outliner` is the entry; `loop.fit` is the trainer that every objective runs on."""
