"""Train Stable-Baselines3's PPO on a spec. It needs `pip install stable-baselines3`."""

from pathlib import Path

from stable_baselines3 import PPO

import rmlang

spec = rmlang.load(Path(__file__).with_name("gems.rm"))
env = rmlang.to_gymnasium(spec, render_mode="ansi")
model = PPO("MultiInputPolicy", env, gamma=env.discount, ent_coef=0.02, seed=0).learn(40_000)

observation, _ = env.reset(seed=0)
value, weight, over = 0.0, 1.0, False
while not over:
    action, _ = model.predict(observation, deterministic=True)
    observation, reward, terminated, truncated, _ = env.step(int(action))
    value, weight, over = value + weight * reward, weight * env.discount, terminated or truncated
print(env.render())
print(f"discounted return: {value:.4f}")
