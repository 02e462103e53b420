<!-- MuJoCo reads this too. -->
<mujoco model="pendulum">
  <option timestep="0.005"/>
  <worldbody>
    <body pos="0 0 1">
      <joint name="pivot" axis="0 1 0" damping="0.05"/>
      <inertial pos="0 0 -0.3" mass="1" diaginertia="0.01 0.01 0.01"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="pivot"/>
  </actuator>
</mujoco>
